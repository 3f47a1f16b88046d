import { readFileSync, statSync } from 'node:fs';
import { LIMITS } from './limits.js';
import { messageOf } from './text.js';

/** The bytes of a secret's or a CA's file. Throws an error that names the file and the cause, and keeps its `code`. */
export function readSmallFile(path: string): Buffer {
  const refusal = (cause: string, code?: string): Error =>
    Object.assign(new Error(`the file ${path} ${cause}`), { code });
  let cause: string;
  try {
    const stats = statSync(path);
    // Reading a pipe or a device could hold up the whole process.
    if (!stats.isFile()) cause = stats.isDirectory() ? 'is a folder' : 'is not a regular file';
    else if (stats.size > LIMITS.secretFileBytes) cause = `is larger than ${LIMITS.secretFileBytes} bytes`;
    else return readFileSync(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw refusal(code === 'ENOENT' ? 'does not exist' : `cannot be read: ${code ?? messageOf(error)}`, code);
  }
  throw refusal(cause);
}

/** A file's text, without a byte order mark. Windows PowerShell writes UTF-16. */
export function decodeFile(bytes: Buffer): string {
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(bytes);
}
