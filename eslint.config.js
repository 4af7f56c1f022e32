import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

// A project may import only those that come before it.
const rows = [
  ...['volume', 'model-file', 'wasm-emit', 'x86-emit', 'ops3d'],
  ...['backend-simd', 'backend-gpu', 'backends'],
  ...['volume-io', 'dicom-results', 'annotations', 'datasets'],
  ...['metrics-kappa', 'metrics-surface', 'metrics-adam', 'measurements'],
  ...['spline-deform', 'transforms', 'skullstrip', 'patch-sampler', 'pointcloud-features'],
  ...['networks', 'unet3d', 'sconet', 'training', 'segmentation', 'phantoms'],
  ...['aneurysm-detection', 'organ-segmentation', 'nnunet', 'models'],
  ...['experiments', 'report', 'runs'],
  ...['viewer', 'viewer-server', 'cli', 'benchmark'],
];
const backends = ['backend-simd', 'backend-gpu', 'backends'];
const choosesBackend = [...backends, 'viewer', 'cli', 'benchmark'];

function mayImport(row, other) {
  if (row.startsWith('metrics-')) return other === 'volume' || other.startsWith('metrics-');
  return choosesBackend.includes(row) || !backends.includes(other);
}

const depConstraints = rows.map((row, position) => ({
  sourceTag: `row:${row}`,
  onlyDependOnLibsWithTags: rows
    .slice(0, position)
    .filter((other) => mayImport(row, other))
    .map((other) => `row:${other}`),
}));

export default defineConfig(
  { ignores: ['**/dist', '.nx', 'tomokit-demo'] },
  js.configs.recommended,
  ts.configs.recommended,
  { files: ['**/*.js'], languageOptions: { globals: { console: 'readonly', process: 'readonly' } } },
  {
    files: ['{packages,apps}/*/src/**/*.{ts,tsx}'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { project: 'tsconfig.json', tsconfigRootDir: import.meta.dirname } },
    plugins: { '@nx': nx },
    rules: {
      eqeqeq: 'error',
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@nx/enforce-module-boundaries': [
        'error',
        // The CLI loads each command's packages on demand, to start quickly.
        { depConstraints, checkDynamicDependenciesExceptions: ['@tomokit/**'] },
      ],
    },
  },
  {
    files: ['packages/*/src/**/*.ts'],
    rules: {
      'no-console': 'error',
      'no-restricted-syntax': [
        'error',
        {
          selector: "MemberExpression[property.name='slice'][object.property.name='data']",
          message: "A volume's data may be a Buffer, whose slice is no copy: use copyOf.",
        },
      ],
    },
  },
);
