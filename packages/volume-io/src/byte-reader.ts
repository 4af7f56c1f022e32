/** Takes exact numbers of bytes from a stream of chunks, holding no more than one chunk. */
export class ByteReader {
  readonly #chunks: AsyncIterator<Uint8Array>;
  #pending: Uint8Array = new Uint8Array(0);

  constructor(chunks: AsyncIterable<Uint8Array>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  /** Consumes up to `length` bytes, copying them to `target` if given. Returns how many were consumed. */
  async advance(length: number, target?: Uint8Array): Promise<number> {
    let done = 0;
    while (done < length) {
      if (this.#pending.length === 0) {
        const next = await this.#chunks.next();
        if (next.done) break;
        this.#pending = next.value;
      }
      const piece = this.#pending.subarray(0, length - done);
      target?.set(piece, done);
      this.#pending = this.#pending.subarray(piece.length);
      done += piece.length;
    }
    return done;
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }
}
