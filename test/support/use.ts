import { afterAll } from '@jest/globals';

const opened = [];

afterAll(async () => {
  for (const thing of opened.reverse()) await (thing.close ?? thing.remove).call(thing);
});

/** A server or a folder, which is closed or removed after the last test. */
export async function use(thing) {
  opened.push(await thing);
  return thing;
}
