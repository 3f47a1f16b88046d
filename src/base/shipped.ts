import { fileURLToPath } from 'node:url';

/** Where a file or folder of this package is, wherever the package was installed. */
export function shipped(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}
