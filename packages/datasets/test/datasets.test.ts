import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@tomokit/testing';
import { createLabelMap, scalingAffine } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';
import { describe, expect, it } from 'vitest';
import { formatManifest, parseManifest } from '../src/index.js';
import { loadAneurysms, readDataset, writeManifest } from '../src/node.js';

function folderWith(files: Record<string, string>) {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return (name = '') => join(folder, name);
}

describe('manifests', () => {
  it('keep healthy and unread apart, and names as text', () => {
    const text =
      'Cohort A\r\nPatient;Case;Image;Annotation;Site\r\np;007;a\\1.nii;None;x\r\n;;;;\r\n;1e3;b.nii;;x\r\n';
    expect(parseManifest(text).cases).toStrictEqual([
      { name: '007', image: 'a/1.nii', annotation: 'none', patient: 'p' },
      { name: '1e3', image: 'b.nii' },
    ]);
  });

  it('are written with relative paths, and read back from their folder with absolute ones', async () => {
    const path = folderWith({ '-1.nii': '', 'b, c.nii': '', 'b.csv': '' });
    const cases = [
      { name: 'Zoë 1', image: path('-1.nii'), annotation: 'none', patient: 'p' },
      { name: 'b', image: path('b, c.nii'), annotation: path('b.csv'), label: path('-1.nii') },
    ];
    await writeManifest(path('manifest.csv'), cases);
    expect(readFileSync(path('manifest.csv'), 'utf8')).toBe(
      'case,image,annotation,label,patient\nZoë 1,./-1.nii,none,,p\nb,"b, c.nii",b.csv,./-1.nii,\n',
    );
    expect(await readDataset(path())).toStrictEqual({ layout: 'manifest', cases, findings: [] });
  });

  it('list every problem at once', async () => {
    const path = folderWith({
      'a.nii': '',
      'm.csv': 'case,image,annotation\na,a.nii,\nA,gone.nii,none\n\n../up,a.nii,healthy\n,,none',
    });
    const error = await readDataset(path('m.csv')).catch((error) => error);
    expect(error.message.split('\n')).toEqual(
      [
        'm.csv: there are 6 problems',
        'line 3: the case name "A" is already used on line 2',
        'line 3: the image gone.nii: cannot read it',
        'line 5: the case name "../up" cannot name a folder',
        'for a healthy scan, write none',
        'line 6: the case has no name',
        'line 6: the image is not given',
      ].map((words) => expect.stringContaining(words)),
    );
  });

  it.each(['..', '.', 'a/b', 'a\\b', 'C:', 'a\nb', '=1+1', '#a', 'NUL', 'a.', 'é'.repeat(101)])(
    'refuse the name %j',
    (name) => {
      expect(() => parseManifest(`case,image\n"${name}",a.nii`)).toThrow('the case name');
      expect(() => formatManifest([{ name, image: 'a.nii' }])).toThrow('the case name');
    },
  );

  it('may name missing files on request, but never unsafe cases', async () => {
    const path = folderWith({ 'a.csv': 'case,image\na,gone.nii', 'b.csv': 'case,image\n..,gone.nii' });
    const { cases } = await readDataset(path('a.csv'), { checkFiles: false });
    expect(cases).toEqual([{ name: 'a', image: path('gone.nii') }]);
    await expect(readDataset(path('b.csv'), { checkFiles: false })).rejects.toThrow('the case name');
  });

  it('must be there, and list something', async () => {
    const path = folderWith({ 'bare.csv': 'case,image\n' });
    await expect(readDataset(path())).rejects.toThrow('has no manifest.csv');
    await expect(readDataset(path('gone.csv'))).rejects.toThrow('gone.csv: cannot read it');
    await expect(readDataset(path('bare.csv'))).rejects.toThrow(
      'bare.csv: the manifest has a header but lists no case',
    );
  });
});

describe('loadAneurysms', () => {
  const row = (values, step = 2, origin = 10) =>
    createLabelMap(Uint8Array.from(values), {
      size: [4, 1, 1],
      affine: scalingAffine([step, 2, 2], [origin, 0, 0]),
      space: 'RAS',
    });

  async function load(annotation) {
    const path = folderWith(typeof annotation === 'string' ? { 'a.csv': annotation } : {});
    await writeVolume(path('scan.nii'), row([0, 0, 0, 0]));
    if (annotation.data) await writeVolume(path('a.nii.gz'), annotation);
    return loadAneurysms({
      name: 'a',
      image: path('scan.nii'),
      annotation: path(annotation.data ? 'a.nii.gz' : 'a.csv'),
    });
  }

  it('never takes an unread case for a healthy one', async () => {
    expect(await loadAneurysms({ name: 'a', image: 'a.nii', annotation: 'none' })).toEqual([]);
    await expect(loadAneurysms({ name: 'a', image: 'a.nii' })).rejects.toThrow('case a has no annotation');
    await expect(load('x,y,z\n')).rejects.toThrow('a.csv: the file holds no points');
  });

  it("reads the case's own points, which must lie in the scan", async () => {
    expect(await load('case,x,y,z\na,11,0,0\na,15,0,0\nb,0,0,0')).toEqual([
      { centre: [13, 0, 0], radiusMm: 2, neck: [11, 0, 0], dome: [15, 0, 0] },
    ]);
    await expect(load('x,y,z\n-11,0,0\n-15,0,0')).rejects.toThrow(
      'a.csv: aneurysm 1, at -13.0, 0.0, 0.0, lies outside',
    );
  });

  it('reads a mask in any axis order, but not on another grid or with labels of unknown meaning', async () => {
    expect(await load(row([0, 255, 255, 255]))).toEqual([{ centre: [14, 0, 0], radiusMm: 2 }]);
    expect(await load(row([1, 1, 1, 0], -2, 16))).toEqual([{ centre: [14, 0, 0], radiusMm: 2 }]);
    expect(await load(row([0, 0, 0, 0]))).toEqual([]);
    await expect(load(row([0, 1, 1, 1], 2, 11))).rejects.toThrow('a.nii.gz: the two grids differ');
    await expect(load(row([1, 1, 2, 0]))).rejects.toThrow('label 2 has no name');
  });
});
