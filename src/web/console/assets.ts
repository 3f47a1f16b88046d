import { readFile } from 'node:fs/promises';
import { Router } from 'express';
import { shipped } from '../../base/shipped.js';

/** The build puts the script and the styles here. */
const BUILT = shipped('dist/web/console/browser/');

const ASSETS = {
  'console.css': ['base.css', 'parts.css', 'marks.css', 'run.css', 'pipeline.css', 'report.css'],
  'console.js': ['console.js'],
  'morph.js': ['morph.js'],
  'moved-buttons.js': ['moved-buttons.js'],
  'fields.js': ['fields.js'],
  'times.js': ['times.js'],
  'icon.svg': ['icon.svg'],
};

/** They hold no data, so anyone may have them. */
export function assets(): Router {
  const router = Router();
  for (const [name, files] of Object.entries(ASSETS)) {
    let body: Buffer | undefined;
    router.get(`/${name}`, async (_request, response) => {
      body ??= Buffer.concat(await Promise.all(files.map((file) => readFile(BUILT + file))));
      response.type(name).set('cache-control', 'no-cache').send(body);
    });
  }
  return router;
}
