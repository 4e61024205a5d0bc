/*
 * Compiles the SIMD kernel into two modules: `binary.ts` holds its bytes, so that a function's bundle carries it with no
 * file to find, and `signatures.ts` declares what it exports.
 */
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Transform } from 'assemblyscript/transform';
import { ROOT } from './dist.ts';

const KERNEL_FOLDER = join(ROOT, 'functions/kernel');
const CACHE_FOLDER = join(ROOT, '.cache/kernel');
const CODE_FLAGS = ['-O3', '--noAssert', '--runtime', 'stub', '--enable', 'simd', '--use', 'abort='];
/**
 * No other thread sees the memory. But V8 takes one that is not shared for garbage to come, by its size and not by the
 * pages in use, and so collects the whole heap each time it grows.
 */
const MEMORY_FLAGS = ['--enable', 'threads', '--sharedMemory', '--maximumMemory', '65536'];
const FLAGS = [...CODE_FLAGS, ...MEMORY_FLAGS, '--bindings', 'raw'];

interface CompiledKernel {
  base64: string;
  declarations: string;
}

export async function buildKernel(): Promise<void> {
  const { base64, declarations } = await compileOnce();
  await writeFile(join(KERNEL_FOLDER, 'binary.ts'), `export const KERNEL_BASE64: string = '${base64}';\n`);
  await writeFile(join(KERNEL_FOLDER, 'signatures.ts'), rawSignatures(declarations));
}

/** Compiling takes most of a build's time, so its outcome is kept under a hash of all that went into it. */
async function compileOnce(): Promise<CompiledKernel> {
  const cached = join(CACHE_FOLDER, `${await hashOfSources()}.json`);
  if (existsSync(cached)) return JSON.parse(await readFile(cached, 'utf8'));
  const compiled = await compile();
  await mkdir(CACHE_FOLDER, { recursive: true });
  await writeFile(`${cached}.${process.pid}`, JSON.stringify(compiled));
  await rename(`${cached}.${process.pid}`, cached);
  return compiled;
}

/** The sources are `assembly/`, and the files of constants beside it that it imports. */
async function hashOfSources(): Promise<string> {
  const compiler = JSON.parse(await readFile(join(ROOT, 'node_modules/assemblyscript/package.json'), 'utf8'));
  const hash = createHash('sha256').update(`${compiler.version} ${FLAGS}`);
  hash.update(await readFile(join(ROOT, 'scripts/invert-loops.ts')));
  const names = await readdir(join(KERNEL_FOLDER, 'assembly'), { recursive: true });
  const paths = new Set(names.sort().flatMap((name) => (name.endsWith('.ts') ? join('assembly', name) : [])));
  // The loop also visits what is added to the set on the way.
  for (const path of paths) {
    const source = await readFile(join(KERNEL_FOLDER, path), 'utf8');
    hash.update(`${path} ${source.length} ${source}`);
    for (const [, imported] of source.matchAll(/ from '(\..*?)';/g)) paths.add(join(path, '..', `${imported}.ts`));
  }
  return hash.digest('hex');
}

async function compile(): Promise<CompiledKernel> {
  const { default: asc } = await import('assemblyscript/asc');
  const { invertLoops } = await import('./invert-loops.ts');
  const files = new Map<string, Buffer>();
  const { error, stderr } = await asc.main(
    ['assembly/index.ts', '--baseDir', KERNEL_FOLDER, '--outFile', 'kernel.wasm', '--disableWarning', ...FLAGS],
    {
      transforms: [invertLoops as Transform],
      writeFile: (name, content) => void files.set(name, Buffer.from(content)),
    },
  );
  if (error) throw new Error(`The kernel does not compile:\n${stderr.toString()}`, { cause: error });
  return { base64: `${files.get('kernel.wasm')?.toString('base64')}`, declarations: `${files.get('kernel.d.ts')}` };
}

/** The compiler describes a wrapper that converts flags. The kernel is called without one, so they stay numbers. */
function rawSignatures(declarations: string): string {
  const [, members] = /^declare namespace \w+ \{\n(.*?)^\}/ms.exec(declarations) as RegExpExecArray;
  const raw = members.replace(/.*export const memory:.*/, '').replaceAll(': boolean', ': number');
  return `export declare namespace KernelFunctions {\n${raw}}\n`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await buildKernel();
