// TotalSegmentator's structures, in the order of their labels, part by part.
const words = (text: string): string[] => text.trim().split(/\s+/);
const leftRight = (text: string): string[] =>
  words(text).flatMap((name) => [`${name}_left`, `${name}_right`]);
const upTo = (count: number, prefix: string): string[] =>
  Array.from({ length: count }, (_, i) => `${prefix}${i + 1}`);

const abdomen = words(`spleen kidney_right kidney_left gallbladder liver stomach pancreas
  adrenal_gland_right adrenal_gland_left`);
const pelvis = words('small_bowel duodenum colon urinary_bladder prostate');
const lowerVessels = [
  'inferior_vena_cava',
  'portal_vein_and_splenic_vein',
  ...leftRight('iliac_artery iliac_vena'),
];
const bones = leftRight('humerus scapula clavicula femur hip');
const muscles = leftRight('gluteus_maximus gluteus_medius gluteus_minimus autochthon iliopsoas');
const spine = [...upTo(7, 'C'), ...upTo(12, 'T'), ...upTo(5, 'L'), 'S1'].reverse();

export const ctParts: readonly string[][] = [
  [
    ...abdomen,
    ...words(`lung_upper_lobe_left lung_lower_lobe_left lung_upper_lobe_right lung_middle_lobe_right
      lung_lower_lobe_right esophagus trachea thyroid_gland`),
    ...pelvis,
    ...leftRight('kidney_cyst'),
  ],
  ['sacrum', ...spine.map((level) => `vertebrae_${level}`)],
  [
    ...words(`heart aorta pulmonary_vein brachiocephalic_trunk subclavian_artery_right subclavian_artery_left
      common_carotid_artery_right common_carotid_artery_left brachiocephalic_vein_left brachiocephalic_vein_right
      atrial_appendage_left superior_vena_cava`),
    ...lowerVessels,
  ],
  [...bones, 'spinal_cord', ...muscles, 'brain', 'skull'],
  [...upTo(12, 'rib_left_'), ...upTo(12, 'rib_right_'), 'sternum', 'costal_cartilages'],
];

export const mrParts: readonly string[][] = [
  [
    ...abdomen,
    ...words('lung_left lung_right esophagus'),
    ...pelvis,
    ...words('sacrum vertebrae intervertebral_discs spinal_cord heart aorta'),
    ...lowerVessels,
  ],
  [...bones, ...muscles, 'brain'],
];
