/* Rewrites the compiled kernel so that it calls the host before each load and store. */
import binaryen from 'assemblyscript/binaryen';
import { buildKernel } from '../../scripts/build-kernel.ts';

const { Features } = binaryen;
const FEATURES =
  Features.SIMD128 |
  Features.Atomics |
  Features.BulkMemory |
  Features.BulkMemoryOpt |
  Features.SignExt |
  Features.MutableGlobals |
  Features.NontrappingFPToInt;

export default async function instrumentKernel(project) {
  await buildKernel();
  const { kernelBytes } = await import('../../functions/kernel/kernel-bytes.ts');
  const module = binaryen.readBinaryWithFeatures(kernelBytes(), FEATURES);
  // The first pass turns memory.copy and memory.fill into loops, which the second can then see into.
  module.runPasses(['llvm-memory-copy-fill-lowering', 'instrument-memory']);
  project.provide('checkedKernel', Buffer.from(module.emitBinary()).toString('base64'));
}
