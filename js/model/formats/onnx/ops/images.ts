import { builder, output, read } from '../../../lower/builder.js';
import { expand, moveAxis, stack } from '../../../lower/copy.js';
import { add } from '../../../lower/elementwise.js';
import { indexAlong, range, zeros } from '../../../lower/generate.js';
import { stridesOf } from '../../../lower/host.js';
import { scatterSlices } from '../../../lower/indexing.js';
import { matMul } from '../../../lower/matmul.js';
import { pad } from '../../../lower/pad.js';
import { list, requireRank, requireShape, sizeOf } from '../../../lower/shapes.js';
import { reshape, scalar } from '../../../lower/value.js';
import { slide } from '../../../lower/window.js';
import { op, type Ops } from '../op.js';
import { readSliding } from './convolution.js';
import { channelsFirst, channelsLast } from './layout.js';

export const images: Ops = {
  GridSample: op('T:float, float -> T', (node) => {
    const mode = node.choice('mode', ['linear', 'bilinear', 'nearest', 'cubic', 'bicubic']);
    const filter = mode.replace(/^bi/, '') as 'linear' | 'nearest' | 'cubic';
    const [edge, alignCorners] = [
      node.choice('padding_mode', ['zeros', 'border', 'reflection']),
      node.flag('align_corners'),
    ];
    return ([x, grid]) => {
      requireRank('the input', x.shape, 3, 5);
      const [batch, channels, ...sizes] = x.shape;
      requireShape('the grid', grid.shape, [batch, ...sizes.map(() => undefined), sizes.length]);
      const points = grid.shape.slice(1, -1);
      const [source, out] = [channelsLast(x), output(x.dtype, [batch, ...points, channels])];
      builder.kernels.GridSample(
        source,
        grid,
        out,
        batch,
        sizes,
        channels,
        sizeOf(points),
        filter,
        edge,
        alignCorners,
      );
      return channelsFirst(out);
    };
  }),
  AffineGrid: op('T:float, int64 -> T', (node) => {
    const alignCorners = node.flag('align_corners');
    return ([theta, given]) => {
      const [batch, , ...sizes] = read(given);
      const rank = sizes.length;
      requireShape('theta', theta.shape, [batch, rank, rank + 1]);
      const coordinates = sizes.map((size, axis) => {
        const step = alignCorners ? 2 / Math.max(size - 1, 1) : 2 / size;
        const line = range(theta.dtype, size, alignCorners ? -1 : step / 2 - 1, step);
        return reshape(
          line,
          list(rank, (i) => (i === axis ? size : 1)),
        );
      });
      const points = stack(
        [...coordinates.reverse(), scalar(theta.dtype, 1)].map((each) => expand(each, sizes)),
        -1,
      );
      return reshape(matMul(reshape(points, [sizeOf(sizes), rank + 1]), theta, false, true), [
        batch,
        ...sizes,
        rank,
      ]);
    };
  }),
  RoiAlign: op('T:float, T, int64 -> T', (node) => {
    node.choice('mode', ['avg']);
    const grids = ['half_pixel', 'output_half_pixel'];
    const halfPixel =
      node.choice('coordinate_transformation_mode', node.opset < 16 ? grids.reverse() : grids) ===
      'half_pixel';
    const [outH, outW] = [node.count('output_height', 1), node.count('output_width', 1)];
    const [samples, scale] = [node.int('sampling_ratio', 0), node.float('spatial_scale', 1)];
    return ([x, boxes, indices]) => {
      requireRank('the input', x.shape, 4, 4);
      requireShape('the tensor of boxes', boxes.shape, [indices.size, 4]);
      const [batch, channels, inH, inW] = x.shape;
      const [source, out] = [
        channelsLast(x),
        output(x.dtype, [indices.size, outH, outW, channels]),
      ];
      builder.kernels.RoiAlign(
        source,
        boxes,
        indices,
        out,
        { batch, channels, inH, inW, outH, outW },
        indices.size,
        samples,
        scale,
        halfPixel,
      );
      return channelsFirst(out);
    };
  }),
  Col2Im: op('T:float, int64, int64 -> T', (node) => {
    const sliding = readSliding(node);
    return ([x, image, block]) => {
      const axes = slide(read(image), read(block), sliding);
      const [taps, windows] = [sizeOf(read(block)), sizeOf(axes.map(({ out }) => out))];
      requireShape('the input', x.shape, [undefined, undefined, windows]);
      const [batch, channels] = [x.shape[0], x.shape[1] / taps];
      // Each tap of each window is added to its place in the padded image.
      const sizes = axes.map((axis) => axis.before + axis.in + axis.after);
      const rank = 2 * axes.length;
      const positions = stridesOf(sizes)
        .map((stride, i) =>
          add(
            indexAlong(i, rank, axes[i].filter, 0, stride * axes[i].dilation),
            indexAlong(axes.length + i, rank, axes[i].out, 0, stride * axes[i].stride),
          ),
        )
        .reduce((sum, each) => add(sum, each), scalar('int32', 0));
      const columns = moveAxis(reshape(x, [batch * channels, taps * windows]), 0, 1);
      const sums = scatterSlices(
        zeros(x.dtype, [sizeOf(sizes), batch * channels]),
        reshape(positions, [taps * windows, 1]),
        columns,
        'add',
      );
      const crop = (side: 'before' | 'after') => [0, 0, ...axes.map((axis) => -axis[side])];
      return pad(
        reshape(moveAxis(sums, 0, 1), [batch, channels, ...sizes]),
        crop('before'),
        crop('after'),
      );
    };
  }),
};
