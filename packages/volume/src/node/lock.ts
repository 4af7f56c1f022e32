import { randomUUID } from 'node:crypto';
import {
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  readlinkSync,
  rmSync,
  writeSync,
} from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { TomokitError } from '../errors.js';
import { fileSystemError } from './file-errors.js';

/** How long to wait for a folder that another process holds. */
export interface LockOptions {
  /** A holder that gives no sign of life for this long has died. Default 20. */
  readonly silenceSeconds?: number;
  /** Starts the heartbeat thread only after a second. For short work that leaves the event loop free. */
  readonly isBrief?: boolean;
  readonly signal?: AbortSignal;
}

/** One process's hold on a folder. */
export interface FolderLock {
  /** Call it before each write. Throws if another process took the folder while this one was suspended. */
  check(): void;
  release(): Promise<void>;
}

const beatMs = 1000;
const lookMs = 100;

// A thread of its own, because one step can hold the event loop for minutes.
const heartbeat = `
const { fsyncSync, writeSync } = require('node:fs');
const { file, position } = require('node:worker_threads').workerData;
let beats = 0;
setInterval(() => {
  try {
    writeSync(file, String(++beats), position);
    fsyncSync(file);
  } catch {}
}, ${beatMs});`;

/** What `work` gives, or `undefined` if it fails with this code. */
function unless<T>(code: string, work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === code) return undefined;
    throw error;
  }
}

// Opening the file anew makes a network file system ask its server.
const read = (path: string) => unless('ENOENT', () => readFileSync(path, 'utf8'));

/** Identifies the host and PID namespace: containers on one host cannot see each other's process ids. */
const processSpace = () =>
  process.platform === 'linux'
    ? `${hostname()}/${unless('ENOENT', () => readlinkSync('/proc/self/ns/pid'))}`
    : hostname();

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

/** Creates the lock file and returns its descriptor, or undefined if it exists already. */
function create(folder: string, path: string, owner: string): number | undefined {
  let file: number | undefined;
  try {
    if (!existsSync(folder)) mkdirSync(folder, { recursive: true });
    file = unless('EEXIST', () => openSync(path, 'wx'));
    if (file === undefined) return undefined;
    writeSync(file, owner);
    fsyncSync(file);
    return file;
  } catch (error) {
    if (file !== undefined) {
      closeSync(file);
      rmSync(path, { force: true });
    }
    throw fileSystemError('write', folder, error);
  }
}

/** Waits for the lock to go or change owner, and removes a dead holder's. Throws if the holder is alive. */
async function outlast(path: string, folder: string, options: LockOptions): Promise<void> {
  const { silenceSeconds = 20, signal } = options;
  const first = read(path);
  const [space, pid, id] = (first ?? '').split('\n');
  const isDead = space === processSpace() && !isRunning(Number(pid));
  for (let waitedMs = 0; !isDead && waitedMs < 1000 * silenceSeconds; waitedMs += lookMs) {
    await sleep(lookMs);
    signal?.throwIfAborted();
    const now = read(path);
    if (now === undefined) return;
    if (now === first) continue;
    const [host, holder, nextId] = now.split('\n');
    if (nextId !== id) return;
    const message = `process ${holder} on ${host.split('/')[0]} is working here: let it finish, or stop it`;
    throw new TomokitError('bad-argument', message, { file: folder });
  }
  if (read(path) === first) rmSync(path, { force: true });
}

/**
 * Locks a folder for this process, creating it if needed. The holder writes a heartbeat to `.lock`, which
 * others watch. That needs no synchronised clocks and no file locks, which many clusters confine to one host.
 */
export async function lockFolder(folder: string, options: LockOptions = {}): Promise<FolderLock> {
  const path = join(folder, '.lock');
  const owner = `${processSpace()}\n${process.pid}\n${randomUUID()}\n`;
  let file: number | undefined;
  while ((file = create(folder, path, owner)) === undefined) await outlast(path, folder, options);
  let heart: Worker | undefined;
  const startHeart = () => {
    const workerData = { file, position: Buffer.byteLength(owner) };
    heart = new Worker(heartbeat, { eval: true, execArgv: [], workerData });
    heart.unref();
  };
  const timer = options.isBrief ? setTimeout(startHeart, beatMs).unref() : void startHeart();
  const isHeld = () => read(path)?.startsWith(owner);
  return {
    check() {
      if (!isHeld())
        throw new TomokitError('file-system', 'another process has taken over', { file: folder });
    },
    async release() {
      clearTimeout(timer);
      await heart?.terminate();
      closeSync(file);
      if (isHeld()) rmSync(path);
    },
  };
}
