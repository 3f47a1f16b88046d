import { afterAll, afterEach } from '@jest/globals';

const opened = [];

async function closeAll() {
  for (const thing of opened.splice(0).reverse()) await (thing.close ?? thing.remove).call(thing);
}

afterAll(closeAll);

/** For a file whose tests share nothing: an idle service still takes connections and CPU. */
export function closeAfterEach() {
  afterEach(closeAll, 60_000);
}

/** A server or a folder, which is closed or removed after the last test. */
export async function use(thing) {
  opened.push(await thing);
  return thing;
}
