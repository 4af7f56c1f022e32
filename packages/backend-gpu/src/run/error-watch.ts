import { TomokitError } from '@tomokit/volume';

/** Makes reading results throw after a GPU error. WebGPU itself skips the failed command and carries on. */
export class ErrorWatch {
  failure?: TomokitError;
  private checked: Promise<unknown> = Promise.resolve();

  constructor(private readonly device: GPUDevice) {
    this.open();
  }

  /** Rejects if anything asked of the device so far has failed. */
  async check(): Promise<void> {
    const scopes = [this.device.popErrorScope(), this.device.popErrorScope(), this.device.popErrorScope()];
    this.open();
    await (this.checked = Promise.all([this.checked, ...scopes]).then(([, memory, ...others]) => {
      const other = others.find(Boolean);
      if (memory) this.fail('ran out of memory: use a smaller batch or scan, or the simd backend', memory);
      else if (other) this.fail(`refused a command (${other.message.split('\n')[0]})`, other);
    }));
    if (this.failure) throw this.failure;
  }

  fail(what: string, cause: unknown): TomokitError {
    return (this.failure ??= new TomokitError('backend', `the GPU ${what}`, { cause }));
  }

  private open(): void {
    for (const filter of ['internal', 'validation', 'out-of-memory'] as const)
      this.device.pushErrorScope(filter);
  }
}
