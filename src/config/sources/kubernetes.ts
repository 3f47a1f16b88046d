import { z } from 'zod';
import { sourceKeys, text } from '../keys.js';

export const kubernetesSource = z.strictObject({
  ...sourceKeys,
  kubeconfig: text.optional().describe("A kubeconfig file. Without one, the pod's own service account is used."),
  context: text.optional().describe("One of the kubeconfig's contexts. By default its current one."),
});
