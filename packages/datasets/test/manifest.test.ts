import { readFileSync } from 'node:fs';
import { isTomokitError } from '@tomokit/volume';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { formatManifest, parseLabelNames, parseManifest, selectTrainingCases } from '../src/index.js';
import { readDataset, writeManifest } from '../src/node.js';
import { folderWith } from './files.js';

describe('manifests', () => {
  it('keep healthy and unread apart, and names as text', () => {
    const text =
      'Cohort A\r\nPatient;Case;Image;Annotation;Site\r\np;007;a\\1.nii;None;x\r\n;;;;\r\n;1e3;b.nii;;x\r\n';
    expect(parseManifest(text).cases).toStrictEqual([
      { name: '007', image: 'a/1.nii', annotation: 'none', patient: 'p', columns: { site: 'x' } },
      { name: '1e3', image: 'b.nii', columns: { site: 'x' } },
    ]);
  });

  it('are written with relative paths, and read back from their folder with absolute ones', async () => {
    const path = await folderWith({ '-1.nii': '', 'b, c.nii': '', 'b.csv': '' });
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

  const full =
    'case,image,label,split,label_names,labelled\na,a.nii,b.nii,test,"1=liver,2=left kidney",liver\n';

  it('carry splits, label names and the organs that were outlined', () => {
    const { cases } = parseManifest(
      'case;image;label;Split;Label names;Labeled\na;a.nii;b.nii;Testing;1=liver, 2=left kidney;liver',
    );
    expect(cases).toMatchObject([
      { split: 'test', labelNames: { 1: 'liver', 2: 'left kidney' }, labelled: ['liver'] },
    ]);
    expect(formatManifest(cases)).toBe(full);
    expect(() => parseManifest('case,image,split,label_names\na,a.nii,tset,liver')).toThrow(
      /line 2: the split is "tset".*line 2: label names/s,
    );
  });

  it('give cases or a message when they are damaged', () => {
    const piece = fc.constantFrom(...',;\t|"\n\r=-/\\.09 \0', '', 'none', '99999999999');
    const edits = fc.array(fc.tuple(fc.nat(full.length), fc.nat(6), piece), { maxLength: 4 });
    fc.assert(
      fc.property(edits, (edits) => {
        const text = edits.reduce(
          (text, [at, length, put]) => text.slice(0, at) + put + text.slice(at + length),
          full,
        );
        try {
          return parseManifest(text).cases.every(({ name, image }) => /^[^./\\][^/\\]*$/.test(name) && image);
        } catch (error) {
          return isTomokitError(error);
        }
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  it('list every problem at once', async () => {
    const path = await folderWith({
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
    const path = await folderWith({ 'a.csv': 'case,image\na,gone.nii', 'b.csv': 'case,image\n..,gone.nii' });
    const { cases } = await readDataset(path('a.csv'), { checkFiles: false });
    expect(cases).toEqual([{ name: 'a', image: path('gone.nii') }]);
    await expect(readDataset(path('b.csv'), { checkFiles: false })).rejects.toThrow('the case name');
  });

  it('must be there, and list something', async () => {
    const path = await folderWith({ 'bare.csv': 'case,image\n' });
    await expect(readDataset(path())).rejects.toThrow('has no manifest.csv');
    await expect(readDataset(path('gone.csv'))).rejects.toThrow('gone.csv: cannot read it');
    await expect(readDataset(path('bare.csv'))).rejects.toThrow(
      'bare.csv: the manifest has a header but lists no case',
    );
  });
});

it('label names take ranges, and each number once', () => {
  expect(parseLabelNames('0=background, 1=liver; 2-3 = kidneys')).toEqual({
    0: 'background',
    1: 'liver',
    2: 'kidneys',
    3: 'kidneys',
  });
  for (const text of ['', 'liver', '0=liver', '1=a,1-2=b', '3-2=a', '1-99999999=a'])
    expect(() => parseLabelNames(text)).toThrow('label names');
});

describe('training takes', () => {
  function select(rows) {
    const { cases, findings } = selectTrainingCases(
      parseManifest(`case,image,annotation,patient,split\n${rows}`).cases,
      'annotation',
    );
    return [cases.map(({ name }) => name), findings.map(({ code }) => code)];
  }

  it('no held-out case or patient, and no unread case', () => {
    expect(
      select('a,a,none,p,train\nb,b,none,q,train\nc,c,none,Q,test\nd,d,,r,train\ne,e,none,,val\nf,f,none,,'),
    ).toEqual([['a'], ['held-out', 'unread', 'no-split', 'patient-in-two-splits']]);
  });

  it('the cases without a split, if none is marked train', () => {
    expect(select('a,a,none,,\nb,b,none,,test')).toEqual([['a'], ['held-out']]);
  });
});

it.each(['Patient ID', 'PatientID', 'subject', 'participant_id'])('%s is the patient column', (column) => {
  expect(parseManifest(`case;image;Annotations;Labels;${column}\na;a.nii;none;l.nii;p1`).cases).toEqual([
    { name: 'a', image: 'a.nii', annotation: 'none', label: 'l.nii', patient: 'p1' },
  ]);
});

it('names the cause for a manifest in a Windows code page, whichever cell has the accent', async () => {
  const text = 'case;image;site\na;a.nii;Besançon';
  const path = await folderWith({ 'old.csv': Buffer.from(text, 'latin1'), 'new.csv': text, 'a.nii': '' });
  await expect(readDataset(path('old.csv'))).rejects.toThrow('old.csv: this is not UTF-8 text');
  expect((await readDataset(path('new.csv'))).cases[0].columns).toEqual({ site: 'Besançon' });
});
