// With `node --import`, shows the folder POD_ACCOUNT where Kubernetes mounts a pod's service account.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const MOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

for (const name of ['accessSync', 'existsSync', 'readFileSync']) {
  const real = fs[name];
  fs[name] = (path, ...rest) =>
    real(typeof path === 'string' ? path.replace(MOUNT, process.env.POD_ACCOUNT) : path, ...rest);
}
syncBuiltinESMExports();
