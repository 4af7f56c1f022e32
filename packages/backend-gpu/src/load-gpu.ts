import { TomokitError } from '@tomokit/volume';

interface Dawn {
  create: (options: string[]) => GPU;
  globals: object;
}

// A variable, so that bundlers leave the native package alone.
const dawnPackage = 'webgpu';
let dawnGpu: GPU | undefined;

/** Dawn is slow to load, and without a driver it prints warnings that nothing can catch. */
function lacksCard(): boolean {
  const { existsSync } = process.getBuiltinModule('node:fs');
  return process.platform === 'linux' && !['/dev/dri', '/dev/nvidiactl', '/dev/dxg'].some(existsSync);
}

/** The platform's WebGPU, or in Node that of Dawn. */
export async function loadGpu(allowSoftware: boolean): Promise<GPU> {
  if (globalThis.navigator?.gpu) return navigator.gpu;
  if (!globalThis.process?.versions?.node) {
    throw new TomokitError('backend', 'this browser offers no WebGPU; it also needs HTTPS or localhost');
  }
  if (!allowSoftware && lacksCard()) throw new TomokitError('backend', 'this machine has no GPU');
  try {
    const { create, globals } = (await import(/* @vite-ignore */ dawnPackage)) as Dawn;
    Object.assign(globalThis, globals);
    return (dawnGpu ??= create([]));
  } catch (cause) {
    const isAbsent = (cause as { code?: string }).code === 'ERR_MODULE_NOT_FOUND';
    const message = isAbsent
      ? 'WebGPU in Node needs another package: npm install webgpu'
      : `the webgpu package does not load on this system (${(cause as Error).message})`;
    throw new TomokitError('backend', message, { cause });
  }
}
