// The simd backend under TensorFlow.js code of your own, beside tfjs's cpu backend. Only two lines are tomokit's.
import { performance } from 'node:perf_hooks';
import '@tensorflow/tfjs-backend-cpu';
import * as tf from '@tensorflow/tfjs-core';
import '@tensorflow/tfjs-layers'; // In Node, tfjs-core has no gradients without it.
import { register } from '@tomokit/backend-simd';

await register();
tf.enableProdMode(); // Silences the cpu backend's advertisement.

const network = (x, first, second) => tf.conv3d(tf.elu(tf.conv3d(x, first, 1, 'same')), second, 2, 'valid');
const loss = (x, first, second) => tf.mean(tf.square(network(x, first, second)));

async function run(backend) {
  await tf.setBackend(backend);
  const shapes = [
    [1, 20, 20, 20, 8],
    [3, 3, 3, 8, 16],
    [2, 2, 2, 16, 4],
  ];
  const inputs = shapes.map((shape, i) => tf.randomNormal(shape, 0, 1, 'float32', i + 1));
  const step = () => tf.tidy(() => [network(...inputs), ...tf.grads(loss)(inputs)]);

  tf.dispose(step()); // The first call also compiles.
  const start = performance.now();
  const results = step();
  const values = await Promise.all(results.map((result) => result.data()));
  console.log(`${backend}: ${(performance.now() - start).toFixed(1)} ms`);
  tf.dispose([inputs, results]);
  return values;
}

const [expected, actual] = [await run('cpu'), await run('simd')];
const largest = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
['output', "input's gradient", "first filter's gradient", "second filter's gradient"].forEach((name, i) => {
  const error = largest(actual[i].map((value, at) => value - expected[i][at])) / largest(expected[i]);
  console.log(`${name}: differs by ${error.toExponential(1)} of its largest value`);
});
