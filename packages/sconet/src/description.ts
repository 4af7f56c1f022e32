import * as nn from '@tomokit/networks';
import { type SconetConfig, parseSconetConfig } from './config.js';
import { asGrid, gatherCells, groupByCell, occupiedOf, poolCells, readingIndices } from './grid.js';
import { fuseDecoder, mapOnceACell } from './rewrites.js';

/**
 * Describes SCONet's layers: `positions` and `descriptors` give `latent`, which with `queries` gives
 * `logits`. `tabulatedLogits` are the same values, read from the precomputed grids `table0` to `table4`: the
 * decoder's linear maps commute with interpolation.
 */
export function describeSconet(config: SconetConfig): nn.Description {
  const { gridSize, width, pooling, descriptorSize, classes } = parseSconetConfig(config);
  return nn.describeNetwork(
    { positions: { points: 3 }, descriptors: { points: descriptorSize }, queries: { points: 3 } },
    ({ positions, descriptors, queries }) => {
      // A PointNet whose later blocks also see the maximum over each point's cell.
      const cells = groupByCell(positions, gridSize);
      const occupied = occupiedOf(cells);
      let x = nn.denseBlock(
        nn.dense(nn.rowsOf(positions), 'points.input', 2 * width),
        'points.block0',
        width,
      );
      for (let block = 1; block < 5; block++) {
        const maxima = gatherCells(poolCells(x, occupied, 'max'), occupied);
        x = nn.denseBlock(nn.concat(x, maxima), `points.block${block}`, width);
      }
      const pointFeatures = nn.dense(x, 'points.output', width);

      const pooled = [pointFeatures, nn.rowsOf(descriptors)].map((values) =>
        poolCells(values, cells, pooling),
      );
      const sizes = { width, levels: 3, outputChannels: width, normalisesInput: true };
      const latent = nn.groupNormUNet(asGrid(nn.concat(...pooled), gridSize), sizes);

      const indices = readingIndices(queries, gridSize);
      const queryFeatures = nn.sample(latent, indices);
      const logits = nn.occupancyDecoder((name) => nn.dense(queryFeatures, name, width), classes);
      const tables: Record<string, nn.Value> = {};
      const tabulatedLogits = nn.occupancyDecoder(
        (name) => nn.sample((tables[`table${name.at(-1)}`] = nn.dense(latent, name, width)), indices),
        classes,
      );
      return { pointFeatures, latent, queryFeatures, logits, ...tables, tabulatedLogits };
    },
    { init: nn.denseBlockInit, rewrites: [mapOnceACell, fuseDecoder] },
  );
}
