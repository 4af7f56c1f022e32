export type { Batching } from '../batch-size.js';
export { type PhasesArgs, convolvePhases } from '../conv-phases.js';
export { type DecodeArgs, decode, isEvenDecoder } from '../residual-stack.js';
export { type Activation, activated } from './activation.js';
export { type WindowedArgs, addWindowed } from './add-windowed.js';
export type { ConvolveArgs, FilterGradientArgs, InputGradientArgs, Placing } from './convolve.js';
export {
  adjointPadding,
  convolve,
  convolveFilterGradient,
  convolveInputGradient,
  convolvedSize,
  isStrided,
  suitsWinograd,
  tapsOf,
} from './convolve.js';
export type { Arithmetic, Formula, FormulaArgs } from './formula.js';
export { countResults, evaluateFormula } from './formula.js';
export type { Kernel, Output } from './kernel.js';
export { accelerate } from './kernel.js';
export { type LocalShape, eitherSide, localShape } from './local-shape.js';
export type { SparseMatrix } from './sparse.js';
export type { MixArgs } from './mix.js';
export { mix } from './mix.js';
export { convolveWithMoments } from './moments.js';
export { type Padding, padded } from './pad.js';
export type { AttentionArgs, AttentionGradientArgs } from './attention.js';
export { apartScore, attention, attentionGradient } from './attention.js';
export type { ProductArgs, WeightGradientArgs } from './product.js';
export { product, productWeightGradient } from './product.js';
export type { Outside, ResampleArgs, SampleArgs, SampleGradientArgs } from './sample.js';
export { affinePositions, resample, sample, sampleGradient } from './sample.js';
export type { Neighbours, Stencil, StencilArgs } from './stencil.js';
export { evaluateStencil } from './stencil.js';
export { type DilatedArgs, registerStockConvolutions } from './stock-convolutions.js';
export { type StockFormulas, registerStridedArithmetic } from './strided-arithmetic.js';
export type { OwnFormula, Reduction, StockTarget, StridedEngine } from './strided-engine.js';
export { copyOfView, filledTensor, identity, overrideStock } from './strided-engine.js';
export { registerStridedRearranging } from './strided-rearranging.js';
export { upConvolve } from './up-convolve.js';
export { type UploadArgs, upload } from './upload.js';
export { type View, blockViews, mergeAxes, viewFrom, wholeView } from './view.js';
export { type Convolution, type Tiling, cheapest, chooseTiling } from './winograd-tiling.js';
export type { Matrix, WinogradMatrices } from './winograd.js';
export { type WinogradSpan, transposed, winogradMatrices, winogradSpans } from './winograd.js';
export { type PoolArgs, pool } from './unpool.js';
