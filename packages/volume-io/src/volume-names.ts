export const volumeExtension = /\.((nii|hdr)(\.gz)?|(seg\.)?(nrrd|nhdr)|mha|mhd|series)$/i;

/** Whether the name is that of a volume's file, or of its header if it has two. Letter case is ignored. */
export function isVolumePath(path: string): boolean {
  return volumeExtension.test(path);
}
