import type { TaskOptions } from '@tomokit/volume';
import { tracked } from '@tomokit/volume/internal';

export const pieceBytes = 2 ** 21;

/** Views that are each quick to read, compress or write, so that progress shows and a signal is heard. */
export function piecesOf(parts: readonly Uint8Array[]): Uint8Array[] {
  return parts.flatMap((part) =>
    Array.from({ length: Math.ceil(part.length / pieceBytes) }, (_, i) =>
      part.subarray(i * pieceBytes, (i + 1) * pieceBytes),
    ),
  );
}

/** The parts that hold the voxels, in pieces whose going is reported. */
export async function* outgoing(parts: Uint8Array[], task: TaskOptions): AsyncGenerator<Uint8Array, void> {
  for await (const [, piece] of tracked(piecesOf(parts), 'writing voxels', task)) yield piece;
}
