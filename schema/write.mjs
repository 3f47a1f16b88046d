// Run by `npm run schema`.
import { writeFileSync } from 'node:fs';
import { jsonSchemas } from '../dist/cli/json-schema.js';

for (const [name, schema] of Object.entries(jsonSchemas())) {
  writeFileSync(new URL(name, import.meta.url), `${JSON.stringify(schema, null, 2)}\n`);
}
