// Makes tomokit time its work by the processor, so that a busy machine gets the same plans, steps and costs.
// It is only right for work on one thread.
import { performance } from 'node:perf_hooks';

performance.now = () => {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
};
