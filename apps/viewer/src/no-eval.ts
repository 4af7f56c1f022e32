// Runs before any schema is made. Zod would try `eval`, and Firefox reports that the content policy forbade it.
import { config } from 'zod';

config({ jitless: true });
