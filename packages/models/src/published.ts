import type { Card } from '@tomokit/model-file';

/** A checkpoint of SCONet that others publish, and that is downloaded only when asked for. */
export interface PublishedModel {
  readonly task: 'organs';
  readonly summary: string;
  readonly url: string;
  /** As `git hash-object` gives it. This is not the SHA-1 of the file. */
  readonly gitBlob: string;
  /** The latent grid that it was trained with. */
  readonly gridSize: number;
  readonly card: Card;
}

/** The names of the models that can be fetched. */
export type PublishedName = 'sconet-abdomenct1k';

/** The models that `fetchModel` knows, by name. */
export const publishedModels: Readonly<Record<PublishedName, PublishedModel>> = {
  'sconet-abdomenct1k': {
    task: 'organs',
    summary: "the SCONet authors' weights for the liver, kidneys, spleen and pancreas in CT",
    url: 'https://raw.githubusercontent.com/maylis-j/SCONet/6eee86a1bd8545d268a0be5f6b98f63cbbd395bb/out/AbdomenCT-1K_demo/model_best.pt',
    gitBlob: 'cdcc1b07d2b0f95257ad0af462da2f60ae4e9085',
    gridSize: 32,
    card: {
      description:
        "SCONet (A), as trained and published by M. Jouvencel, R. Kéchichian, J. Digne and S. Valette at github.com/maylis-j/SCONet, commit 6eee86a. It segments the liver, kidneys, spleen and pancreas in abdominal CT. tomokit's developers have not tried or measured these weights.",
      intendedUse: 'For research only. Not validated on patients, and not a medical device.',
      licence: "MIT. The copyright notice is in the authors' repository.",
      data: [
        {
          name: 'AbdomenCT-1K',
          use: '806 scans for training',
          credit: 'Ma et al.; github.com/JunMa11/AbdomenCT-1K',
          terms: 'From its organisers, under their terms',
        },
      ],
    },
  },
};
