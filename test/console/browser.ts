import { chromium } from 'playwright-core';
import { requireProgram } from '../support/programs.js';

export const PHONE = { width: 360, height: 740 };

export function launchChromium() {
  return chromium.launch({
    executablePath: requireProgram('chromium', 'chromium'),
    args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'],
  });
}
