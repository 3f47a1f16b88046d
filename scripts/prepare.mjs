// npm runs this on every install in a checkout, before packing, and when it installs from a git URL.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

if (existsSync('node_modules/typescript')) {
  process.exitCode = spawnSync('npm run --silent build', { shell: true, stdio: 'inherit' }).status ?? 1;
} else if (!existsSync('dist/cli/main.js')) {
  console.error('tocsin was not built, since TypeScript is not installed. Run `npm ci --include=dev` in its checkout.');
  // A production install may get dist/ from elsewhere, but a package without it is of no use.
  if (['pack', 'publish'].includes(process.env.npm_command)) process.exitCode = 1;
}
