import { type Request, Router } from 'express';
import { readJson } from '../alerts/body.js';
import type { Person } from '../service/people.js';
import { checked, name, type Parts } from './endpoint.js';
import { ENDPOINTS } from './endpoints.js';
import { type Auth, tokenOf, Unauthorized } from './auth.js';
import { bodyReader, sendJson } from './wire.js';

const MOST_BODY_BYTES = 1_048_576;

export function api(parts: Parts, auth: Auth): Router {
  const router = Router();
  const read = bodyReader(MOST_BODY_BYTES);
  const operatorOf = (request: Request): Person => {
    const token = tokenOf(request.headers);
    const person = auth.operator(token);
    if (!person) throw new Unauthorized(`${token === null ? 'send' : 'that is not'} an operator's token, as bearer`);
    return person;
  };
  for (const endpoint of ENDPOINTS) {
    const [method, path = ''] = endpoint.route.split(' ');
    router[method === 'GET' ? 'get' : 'post'](path, async (request, response) => {
      const person = operatorOf(request);
      const body = method === 'POST' ? await read(request, response) : null;
      const raw = body ? (body.length > 0 ? readJson(body) : {}) : filled(request.query);
      const asked = {
        ...parts,
        person,
        id: checked(name, request.params.id ?? ''),
        input: checked(endpoint.input, raw),
      };
      sendJson(response, endpoint.status ?? 200, await endpoint.answer(asked));
    });
  }
  // A stranger learns nothing of which routes exist.
  router.use('/api', (request, _response, next) => {
    operatorOf(request);
    next();
  });
  return router;
}

/** `?status=` with nothing after it is no filter. */
function filled(query: Request['query']): unknown {
  return Object.fromEntries(Object.entries(query).filter(([, value]) => value !== ''));
}
