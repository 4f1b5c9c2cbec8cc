export function writeAt(index: number): {
  device: string;
  at: Date;
  temperature?: number;
  pressure?: number;
  strokes?: number;
  operator?: string;
};
