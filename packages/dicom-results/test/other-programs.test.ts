// TOMOKIT_DICOM_TOOLS=1 needs dicom3tools, DCMTK and Orthanc, and pydicom in TOMOKIT_PYTHON.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { scratchFolder } from '@tomokit/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { exported, regions, sources } from './cases.js';

const run = (program, ...words) => execFileSync(program, words, { encoding: 'utf8', stdio: 'pipe' });
const numbers = regions.flatMap(({ quantities = [] }) => quantities.map(({ value }) => value));

function errorsIn(file) {
  const { stderr, error } = spawnSync('dciodvfy', [file], { encoding: 'utf8' });
  if (error) throw error;
  expect(stderr).toMatch(/^(Segmentation|Comprehensive3DSR)$/m);
  return stderr.split('\n').filter((line) => /^Error|^Abort/.test(line));
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** It answers this machine alone, and its name shows that it is this test's. */
async function startOrthanc() {
  const [folder, Name, HttpPort, DicomPort] = [
    scratchFolder(),
    randomUUID(),
    await freePort(),
    await freePort(),
  ];
  const config = {
    ...{ Name, HttpPort, DicomPort, DicomAet: 'PACS', StorageDirectory: folder, IndexDirectory: folder },
    ...{
      RemoteAccessAllowed: false,
      DicomAlwaysAllowEcho: false,
      DicomAlwaysAllowStore: false,
      DicomCheckModalityHost: true,
    },
    DicomModalities: { test: ['STORESCU', '127.0.0.1', DicomPort] },
  };
  writeFileSync(join(folder, 'orthanc.json'), JSON.stringify(config));
  const server = spawn('/usr/sbin/Orthanc', [join(folder, 'orthanc.json')], { stdio: 'ignore' });
  const ended = once(server, 'exit');
  onTestFinished(async () => void (server.kill(), await ended));
  const get = async (path) => (await fetch(`http://127.0.0.1:${HttpPort}/${path}`)).json();
  await expect.poll(() => get('system'), { timeout: 30_000 }).toMatchObject({ Name });
  return { get, port: `${DicomPort}` };
}

describe.runIf(process.env.TOMOKIT_DICOM_TOOLS)('other programs', () => {
  it.each(Object.entries(sources))(
    '%s: is valid, and has the same voxels and numbers',
    async (_, [files, name]) => {
      const { root, scan, source, segmentation, report, expected } = await exported(files);
      expect([segmentation, report].flatMap(errorsIn)).toEqual([]);

      const oracle = join(import.meta.dirname, '../../../tools/oracles/dicom_results.py');
      const read = JSON.parse(run(process.env.TOMOKIT_PYTHON, oracle, scan, segmentation, report));
      expect(
        source.slices.map(({ sopInstanceUid, frame = 1 }) => read.slices[`${sopInstanceUid} ${frame}`]),
      ).toEqual(expected);
      expect(read).toMatchObject({ name, numbers });
      expect([read.points[0], read.points.at(-1)]).toEqual([
        [-1, -2, 3, -1, -2, 12],
        [-1, -2, 3],
      ]);

      const { stdout, stderr } = spawnSync('dsrdump', [report], { encoding: 'utf8' });
      expect(stderr).not.toMatch(/^[EF]:/m);
      expect([...stdout.matchAll(/NUM:.*?\)="(.*?)"/g)].map(([, value]) => +value)).toEqual(
        numbers.map((value) => expect.closeTo(value, 6)),
      );
      run('dcm2pnm', '--all-frames', '--write-8-bit-pnm', segmentation, join(root, 'frame'));
      const masks = [1, 2, 3, 4]
        .flatMap((segment) => expected.map((slice) => slice.map((value) => value === segment)))
        .filter((mask) => mask.includes(true));
      const frameOf = (i) =>
        readFileSync(join(root, `frame.${i}.pgm`), 'utf8')
          .trim()
          .split(/\s+/)
          .slice(4)
          .map((value) => +value > 0);
      expect(masks.map((_, i) => frameOf(i))).toEqual(masks);
    },
  );

  it('an empty result is valid', async () => {
    for (const named of [[], regions]) {
      const { segmentation, report } = await exported(sources.axial[0], { isEmpty: true, named });
      expect([segmentation, report].flatMap(errorsIn)).toEqual([]);
      expect(run('dsrdump', report)).toContain('For research only');
    }
  });

  it('Orthanc files what storescu sends under the study', async () => {
    const { scan, segmentation, report } = await exported(sources.oblique[0]);
    const { get, port } = await startOrthanc();
    run(
      'storescu',
      '-R',
      '-aec',
      'PACS',
      '127.0.0.1',
      port,
      ...readdirSync(scan).map((name) => join(scan, name)),
      segmentation,
      report,
    );
    const studies = await get('studies?expand');
    expect(studies).toMatchObject([{ PatientMainDicomTags: { PatientName: 'Müller^Zoë' } }]);
    const series = await get(`studies/${studies[0].ID}/series`);
    expect(series.map(({ MainDicomTags }) => MainDicomTags.Modality).sort()).toEqual(['MR', 'SEG', 'SR']);
  }, 60_000);
});
