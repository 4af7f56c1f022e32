import type { TaskOptions } from '@tomokit/volume';
import { tracked } from '@tomokit/volume/internal';

export const pieceBytes = 2 ** 21;

/** Splits the parts into 2 MiB views, so that progress and cancellation are handled between them. */
export function piecesOf(parts: readonly Uint8Array[]): Uint8Array[] {
  return parts.flatMap((part) =>
    Array.from({ length: Math.ceil(part.length / pieceBytes) }, (_, i) =>
      part.subarray(i * pieceBytes, (i + 1) * pieceBytes),
    ),
  );
}

/** Yields the parts in pieces, and reports progress as "writing voxels". */
export async function* outgoing(parts: Uint8Array[], task: TaskOptions): AsyncGenerator<Uint8Array, void> {
  for await (const [, piece] of tracked(piecesOf(parts), 'writing voxels', task)) yield piece;
}
