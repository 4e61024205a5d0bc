/* The differential and fuzz tests again, on a kernel that checks the bounds of every access to its memory. */
import { defineConfig } from 'vitest/config';
import { offlineEnvironment } from '../offline-environment.ts';

export default defineConfig({
  test: {
    include: [
      'test/{checked,differential,fuzz,kernel}/**/*.test.ts',
      'test/input/formats/csv/scan/two-scanners.test.ts',
      'test/keys/{matching,typed-keys}.test.ts',
    ],
    // It grows the kernel past 2 GiB, to test the host's side.
    exclude: ['test/kernel/large-memory.test.ts'],
    globalSetup: 'test/checked/instrument-kernel.ts',
    setupFiles: 'test/checked/check-bounds.ts',
    env: offlineEnvironment,
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
