// The viewer's page in Chromium, and the command that does the same.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseTable } from '@tomokit/annotations';
import { caseName } from '@tomokit/volume-io/node';
import type { Result } from '../job.js';
import { type PredictJob, cli, predictCommand } from './commands.js';
import type { Task } from './task.js';

const tables = {
  detect: { file: 'detections.csv', columns: ['x_mm', 'y_mm', 'z_mm', 'score'] },
  segment: { file: 'volumes.csv', columns: ['volume_ml'] },
};

type ViewerJob = PredictJob & { command: keyof typeof tables };

async function readNumbers(path: string, { command }: ViewerJob): Promise<Result> {
  const { columns } = tables[command];
  const { rows } = parseTable(await readFile(path, 'utf8'), { required: columns });
  // Two empty lists agree, as on a healthy head.
  return columns.map((column) => [1 + rows.length, ...rows.map(({ cells }) => Number(cells[column]))]);
}

export function byCommand(job: ViewerJob): Task {
  const task = predictCommand(job.command, job);
  return {
    ...task,
    async check(restartClock) {
      await task.run(restartClock);
      return readNumbers(join(task.out, caseName(job.scan), tables[job.command].file), job);
    },
  };
}

async function runInPage(url: string, job: ViewerJob, restartClock: () => void): Promise<Result> {
  const { chromium } = await import('playwright-core');
  const browser = await chromium.launch({
    executablePath: process.env.TOMOKIT_CHROMIUM ?? '/usr/bin/chromium',
    args: job.backend === 'webgpu' ? ['--enable-unsafe-webgpu'] : [],
  });
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(600_000);
    await page.goto(url);
    await page.getByLabel('Compute on').selectOption(job.backend);
    await page.getByLabel('Your own').setInputFiles(job.model);
    restartClock();
    await page.getByLabel('Open files').setInputFiles(job.scan);
    // Playwright's own waits look only twice a second.
    const until = (selector: string) =>
      page.waitForFunction((css) => document.querySelector(css), `${selector}, [role=alert]`, {
        polling: 20,
      });
    await until('.panes');
    await page.keyboard.press('r');
    await until('[aria-label=Result]');
    const [failure] = await page.getByRole('alert').allInnerTexts();
    if (failure) throw new Error(failure);
    const [saved] = await Promise.all([
      page.waitForEvent('download'),
      page.getByText('Download CSV').click(),
    ]);
    return await readNumbers(await saved.path(), job);
  } finally {
    await browser.close();
  }
}

export function inPage(job: ViewerJob): Task {
  return {
    peakMiB: () => 0,
    async run(restartClock) {
      const server = spawn(process.execPath, [cli, 'view', '--no-open'], {
        stdio: ['ignore', 'pipe', 'ignore'],
      });
      try {
        const [address] = (await once(server.stdout, 'data')) as [Buffer];
        return await runInPage(String(address).trim(), job, restartClock);
      } finally {
        server.kill();
      }
    },
  };
}
