const shared = {
  roots: ['<rootDir>/test'],
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  transform: { '\\.ts$': ['ts-jest', { useESM: true }] },
};

export default {
  maxWorkers: 3,
  testTimeout: 30_000,
  // A worker with a large heap needs more than the default half second to exit, and Jest then reports a leak.
  workerGracefulExitTimeout: 5000,
  projects: [
    {
      ...shared,
      displayName: 'unit',
      testMatch: ['**/*.test.ts'],
      testPathIgnorePatterns: ['/test/(integration|stories|simulation)/'],
    },
    { ...shared, displayName: 'stories', testMatch: ['**/test/{stories,simulation}/**/*.test.ts'] },
    { ...shared, displayName: 'integration', testMatch: ['**/test/integration/**/*.test.ts'] },
    {
      ...shared,
      displayName: 'postgres',
      testMatch: ['**/test/{store,service,stories}/**/*.test.ts'],
      setupFilesAfterEnv: ['<rootDir>/test/support/on-postgres.ts'],
    },
  ],
};
