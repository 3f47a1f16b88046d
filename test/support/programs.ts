import { existsSync } from 'node:fs';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { delimiter, join } from 'node:path';

/** The path of a real program; without it the test fails, saying how to install it. */
export function requireProgram(name, debianPackage, alsoIn = []) {
  const path = [...process.env.PATH.split(delimiter), ...alsoIn].map((dir) => join(dir, name)).find(existsSync);
  if (!path) throw new Error(`this test needs ${name}: apt-get install ${debianPackage}`);
  return path;
}

/** For programs that cannot say which port they took. */
export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}
