import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { BIN } from '../support/tocsin.js';

test('help that is piped into a reader which has left ends quietly', async () => {
  const child = spawn(process.execPath, [BIN, 'replay', '--help']);
  child.stdout.destroy();
  expect(await Promise.all([text(child.stderr), once(child, 'exit')])).toEqual(['', [0, null]]);
}, 30_000);
