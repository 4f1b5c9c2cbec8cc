name: plant

tables:
  press:
    key: [device]
    columns:
      device: string
      temperature: double
      pressure: double
      strokes: long
      at: timestamp
    lifetime: 5m

monitors:
  press_ready:
    table: press
    watch: [temperature, pressure]
    comment: Both sensors have reported.
