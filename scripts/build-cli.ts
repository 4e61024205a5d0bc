/*
 * The command is CommonJS, which Node starts sooner than an ES module. Whatever the source reaches only by `import()`
 * goes into a file of its own, so a run parses only the formats and libraries that it uses, and each module still
 * exists once. Rolldown does the bundling, as esbuild can split only ES modules.
 */
import { readdir, rm } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { build, type OutputChunk } from 'rolldown';
import { KERNEL_FILE } from '../cli/kernel-file.ts';
import { DIST, ROOT, replaceFile } from './dist.ts';
import { licenceNotices } from './notices.ts';

const FOLDER = join(DIST, 'cli');
const COMMAND = 'rowsift.cjs';

/**
 * Finding and loading a file costs as much as parsing 25 kB, so modules that the same jobs need share one. Each brings
 * what it imports, unless an earlier group has that.
 */
const LOADED_TOGETHER = {
  batch: ['batch/batch.ts'],
  // Jobs of other kinds use these too, and must not load a large file for them.
  shared: [
    'hash-table.ts',
    'item-results.ts',
    'value-spelling.ts',
    'pushdown.ts',
    'member-paths.ts',
    'p-limit/index.js',
  ],
  expressions: ['check-expressions.ts', 'expression-code.ts', 'row-filter.ts'],
  totals: ['totals/logic.ts', 'named-totals.ts'],
  window: ['input-window.ts'],
  csv: ['csv-format.ts'],
  parquet: ['parquet-format.ts'],
  report: ['report-page.ts'],
};

export async function bundleCli(): Promise<OutputChunk[]> {
  const { output } = await build({
    cwd: ROOT,
    input: {
      rowsift: 'cli/bin.ts',
      worker: 'cli/worker.ts',
      run: 'cli/run.ts',
      'run-thread': 'cli/run-thread.ts',
      // Nothing starts here. An entry exports plain values, where any other file has a getter to compile for each.
      core: 'cli/local-run.ts',
    },
    preserveEntrySignatures: 'allow-extension',
    platform: 'node',
    resolve: {
      // The SDK's ES modules can be shaken down to the commands in use.
      mainFields: ['module', 'main'],
      alias: { './kernel-bytes.ts': join(ROOT, 'cli/kernel-file.ts') },
    },
    transform: {
      target: 'node20.19',
      // The SDK warns that its later releases drop Node 20, but the one bundled here never changes.
      define: { 'process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED': '"true"' },
    },
    optimization: { inlineConst: { mode: 'all', pass: 3 } },
    checks: { ineffectiveChunkOptimization: false },
    write: false,
    output: {
      format: 'cjs',
      strict: true,
      comments: { annotation: false },
      // V8 reads a source faster if each of its characters is one byte.
      minify: { compress: true, mangle: true, codegen: { removeWhitespace: true, asciiOnly: true } },
      entryFileNames: '[name].cjs',
      chunkFileNames: '[name]-[hash].cjs',
      // Turns import() into require(), which spares starting the ES module loader.
      dynamicImportInCjs: false,
      codeSplitting: {
        groups: [
          // What every run needs stays in one file, however many of the others use a part of it.
          { name: 'core', tags: ['$initial'], minShareCount: 2 },
          ...Object.entries(LOADED_TOGETHER).map(([name, paths]) => ({
            name,
            test: (id: string) => paths.some((path) => id.replaceAll(sep, '/').endsWith(`/${path}`)),
          })),
        ],
      },
    },
  });
  return output.filter((file) => file.type === 'chunk');
}

export async function buildCli(): Promise<void> {
  const chunks = await bundleCli();
  // Imported only now, as the same build may just have made it.
  const { kernelBytes } = await import('../functions/kernel/kernel-bytes.ts');
  await replaceFile(join(FOLDER, KERNEL_FILE), kernelBytes());
  // The entries come last, so that they never name a file that is not there yet.
  for (const { fileName, code } of chunks.toSorted((a, b) => Number(a.isEntry) - Number(b.isEntry))) {
    await replaceFile(join(FOLDER, fileName), code, fileName === COMMAND ? 0o755 : undefined);
  }
  const written = [KERNEL_FILE, ...chunks.map(({ fileName }) => fileName)];
  for (const name of await readdir(FOLDER)) {
    if (!written.includes(name)) await rm(join(FOLDER, name), { recursive: true });
  }
  const bundled = chunks.flatMap(({ moduleIds }) => moduleIds);
  await replaceFile(join(DIST, 'THIRD_PARTY_NOTICES.txt'), await licenceNotices(bundled));
}
