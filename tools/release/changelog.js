// Changesets' own format adds a commit hash to each entry, and a line for each changeset of each dependency.
export default {
  getReleaseLine: ({ summary }) => `- ${summary.trim().replace(/\n(?=.)/g, '\n  ')}`,
  getDependencyReleaseLine: (_, updated) =>
    updated.length > 0 ? `- Uses ${updated[0].newVersion} of the other tomokit packages.` : '',
};
