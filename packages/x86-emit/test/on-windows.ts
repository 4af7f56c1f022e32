// What windows.test.ts bundles, and runs on Node for Windows.
import { loadX86Targets } from '../src/index.js';
import { compareRandomPrograms } from './against-wasm.js';
import { checkKeptRegisters } from './kept-registers.js';

for (const target of loadX86Targets()) {
  compareRandomPrograms(target);
  checkKeptRegisters(target);
  console.log(process.platform, target.name);
}
