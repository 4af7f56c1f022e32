// SNOMED CT codes for the names of labels. They are DICOM's own (PS3.16) where it lists the structure, and else
// those of the mapping that the Imaging Data Commons made for TotalSegmentator.
import { type Code, sct } from './codes.js';

/** The codes that describe a segment: its category, type, site and laterality. */
export interface Terms {
  readonly category: Code;
  readonly type: Code;
  /** Where a lesion is. */
  readonly site?: Code;
  /** The laterality of the site or, without a site, of the type. */
  readonly side?: Code;
}

/** Each is a code, its meaning, and the other names that it is known by. */
const organs = `
  23451007 Adrenal gland, adrenal; 15825003 Aorta; 12738006 Brain; 51299004 Clavicle, clavicula; 71854001 Colon;
  244849004 Deep muscle of back, autochthon; 38848004 Duodenum; 32849002 Esophagus, oesophagus; 71341001 Femur;
  28231008 Gallbladder, gall bladder; 181674001 Gluteus maximus muscle, gluteus maximus; 78333006 Gluteus medius muscle, gluteus medius;
  75297007 Gluteus minimus muscle, gluteus minimus; 80891009 Heart; 29836001 Hip; 85050009 Humerus; 5366008 Hippocampus;
  73634005 Common iliac artery, iliac artery; 46027005 Common iliac vein, iliac vena; 68455001 Iliopsoas muscle, iliopsoas;
  64131007 Inferior vena cava, postcava; 48345005 Superior vena cava; 64033007 Kidney; 10200004 Liver; 39607008 Lung;
  90572001 Lower lobe of lung, lung lower lobe; 45653009 Upper lobe of lung, lung upper lobe;
  72481006 Middle lobe of right lung, lung middle lobe right; 33626005 Left auricular appendage, atrial appendage left;
  15776009 Pancreas; 110765007 Portal vein and splenic vein; 41216001 Prostate; 81040000 Pulmonary artery;
  122972007 Pulmonary vein; 12691009 Brachiocephalic artery, brachiocephalic trunk; 8887007 Brachiocephalic vein;
  36765005 Subclavian artery; 32062004 Common carotid artery; 54735007 Sacrum; 79601000 Scapula; 89546000 Skull;
  30315005 Small intestine, small bowel; 2748008 Spinal cord; 78961009 Spleen; 56873002 Sternum; 69695003 Stomach;
  69748006 Thyroid gland, thyroid; 44567001 Trachea; 89837001 Urinary bladder, bladder; 50016007 Costal cartilage;
  51282000 Vertebra, vertebrae; 113197003 Rib;
  48535007 First rib, rib 1; 78247007 Second rib, rib 2; 25888004 Third rib, rib 3; 25523003 Fourth rib, rib 4;
  15339008 Fifth rib, rib 5; 59558009 Sixth rib, rib 6; 24915002 Seventh rib, rib 7; 5953002 Eighth rib, rib 8;
  22565002 Ninth rib, rib 9; 77644006 Tenth rib, rib 10; 58830002 Eleventh rib, rib 11; 43993008 Twelfth rib, rib 12;
  14806007 C1 vertebra; 39976000 C2 vertebra; 113205007 C3 vertebra; 5329002 C4 vertebra; 36978003 C5 vertebra;
  36054005 C6 vertebra; 87391001 C7 vertebra; 64864005 T1 vertebra; 53733008 T2 vertebra; 1626008 T3 vertebra;
  73071006 T4 vertebra; 56401006 T5 vertebra; 45296009 T6 vertebra; 62487009 T7 vertebra; 11068009 T8 vertebra;
  82687006 T9 vertebra; 7610001 T10 vertebra; 12989004 T11 vertebra; 23215003 T12 vertebra; 66794005 L1 vertebra;
  14293000 L2 vertebra; 36470004 L3 vertebra; 11994002 L4 vertebra; 49668003 L5 vertebra; 65985001 S1 vertebra`;
const lesions = `85659009 Aneurysm; 367643001 Cyst; 108369006 Neoplasm, tumour, tumor; 52988006 Lesion`;

const anatomy = sct('91723000', 'Anatomical Structure');
const abnormal = sct('49755003', 'Morphologically Abnormal Structure');
const tissue = sct('85756007', 'Tissue');
const sides: Record<string, Code> = { left: sct('7771000', 'Left'), right: sct('24028007', 'Right') };

const wordsOf = (name: string): string[] => name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
/** A key that ignores word order and plurals. */
const keyOf = (words: string[]): string =>
  words
    .map((word) => word.replace(/s$|(?<=vertebra)e$/, ''))
    .sort()
    .join('');

function codeIn(table: string, words: string[]): Code | undefined {
  for (const [, value, list] of table.matchAll(/(\d+) ([^;]+)/g)) {
    const names = list.split(', ');
    if (names.some((name) => keyOf(wordsOf(name)) === keyOf(words))) return sct(value, names[0]);
  }
  return undefined;
}

/**
 * The standard codes of a name such as `liver`, `Left Kidney` or `kidney_cyst_left`. One that is not known is coded
 * as tissue.
 */
export function termsOfName(name: string): Terms {
  const all = wordsOf(name);
  const whole = codeIn(organs, all);
  if (whole) return { category: anatomy, type: whole };
  const sideWord = all.find((word) => Object.hasOwn(sides, word));
  const [side, words] = [sideWord ? sides[sideWord] : undefined, all.filter((word) => word !== sideWord)];
  const type = codeIn(organs, words);
  if (type) return { category: anatomy, type, side };
  const [lesion, site] = [codeIn(lesions, words.slice(-1)), codeIn(organs, words.slice(0, -1))];
  // Any other word might negate the lesion, as in "no tumour".
  if (lesion && (site || words.length === 1))
    return { category: abnormal, type: lesion, ...(site && { site, side }) };
  return { category: tissue, type: tissue };
}
