// Models that pick boxes.
const { fed, float, int, op, random, tensor } = require('./files.cjs');

const BOXES = 60;

function postProcess(custom, { background = 1, scores } = {}) {
  const inputs = [
    fed(random([1, BOXES, 6], -2, 2)),
    fed(scores ?? random([1, BOXES, 3 + background], 0, 1)),
    random([BOXES, 4], 0.2, 0.8),
  ];
  const options = {
    ...{ max_detections: 8, max_classes_per_detection: 1, num_classes: 3 },
    ...{ nms_score_threshold: 0.25, nms_iou_threshold: 0.5 },
    ...{ y_scale: 10, x_scale: 8, h_scale: 5, w_scale: 4.5, ...custom },
  };
  return op('TFLite_Detection_PostProcess', inputs, { custom: options }, Array(4).fill('float32'));
}

const inQuarters = ({ shape, data }) =>
  tensor(
    'float32',
    shape,
    data.map((x) => Math.floor(4 * x) / 4),
  );

function suppression(most, overlap, sigma) {
  const inputs = [
    fed(random([BOXES, 4], 0, 1)),
    fed(random([BOXES], 0, 1)),
    int(most),
    float(overlap),
    float(0.3),
  ];
  if (sigma === undefined) return op('NON_MAX_SUPPRESSION_V4', inputs, {}, ['int32', 'int32']);
  return op('NON_MAX_SUPPRESSION_V5', [...inputs, float(sigma)], {}, ['int32', 'float32', 'int32']);
}

const halfOverlap = [
  fed(tensor('float32', [2, 4], [0, 0, 1, 2, 0, 0, 1, 1])),
  fed(tensor('float32', [2], [0.9, 0.8])),
];

const models = {
  'by the best class': postProcess({}),
  'with two classes for a box, and no background': postProcess(
    { max_classes_per_detection: 2 },
    { background: 0 },
  ),
  'by each class': postProcess({
    use_regular_nms: true,
    detections_per_class: 3,
    nms_iou_threshold: 0.3,
  }),
  'by each class, with room to spare': postProcess({
    use_regular_nms: true,
    max_detections: 40,
    nms_score_threshold: 0.9,
  }),
  'with scores that tie, and that equal the threshold': postProcess(
    { use_regular_nms: true, max_detections: 30, nms_score_threshold: 0.75 },
    { scores: inQuarters(random([1, BOXES, 4], 0, 1)) },
  ),
  NON_MAX_SUPPRESSION_V4: suppression(50, 0.3),
  'an overlap that equals the threshold': op(
    'NON_MAX_SUPPRESSION_V4',
    [...halfOverlap, int(2), float(0.5), float(0)],
    {},
    ['int32', 'int32'],
  ),
  NON_MAX_SUPPRESSION_V5: suppression(5, 0.4, 0),
  'soft suppression': suppression(50, 0.8, 0.5),
};

module.exports = { models, postProcess };
