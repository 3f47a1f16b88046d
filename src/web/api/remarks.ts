import { z } from 'zod';
import { LIMITS } from '../../base/limits.js';
import { addNote } from '../../incidents/remarks/notes.js';
import { ask } from '../../incidents/remarks/questions.js';
import { remarkView } from '../../incidents/remarks/remark-view.js';
import { type Endpoint, endpoint } from './endpoint.js';

export const typed = z.string().describe(`Up to ${LIMITS.remarkChars} characters.`);

export const REMARK_ENDPOINTS: Endpoint[] = [
  endpoint({
    route: 'POST /api/incidents/:id/questions',
    action: 'ask',
    summary: "Ask `chat.agent`; the answer comes into the incident's `remarks`",
    returns: 'Remark',
    status: 202,
    input: z.strictObject({ text: typed }),
    answer: async ({ service, id, person, input }) => remarkView(await ask(service, id, input, person), service.masker),
  }),
  endpoint({
    route: 'POST /api/incidents/:id/notes',
    action: 'note',
    summary: "Add a note to an incident's thread and report",
    returns: 'Remark',
    input: z.strictObject({ text: typed }),
    answer: async ({ service, id, person, input }) =>
      remarkView(await addNote(service, id, input, person), service.masker),
  }),
];
