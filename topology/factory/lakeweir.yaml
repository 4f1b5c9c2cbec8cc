# Each press has a thermometer and a pressure gauge, which report on their own.
name: factory

tables:
  press:
    key: [device, at]
    columns:
      device: string
      # The two sensors' clocks differ by some milliseconds.
      at: {type: timestamp, round: 1s}
      temperature: double
      pressure: double
    lifetime: 1h

monitors:
  press_ready:
    table: press
    watch: [temperature, pressure]
    comment: Both sensors have reported.

entities:
  readings:
    source: tuples.press_ready
  dropouts:
    source: expired.press_ready

localTables:
  overheated:
    source: readings
    columns: [device, at, temperature, pressure]
    where: temperature > 200
    trigger: staged
