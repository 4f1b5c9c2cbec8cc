# NOAA's hourly climate normals for Seattle, with each column sent by a sensor of its own.
name: seattle

tables:
  weather:
    key: [date]
    columns:
      date: timestamp
      pressure: double
      temperature: double
      wind: double

monitors:
  complete_hour:
    table: weather
    watch: [pressure, temperature, wind]
    comment: All three sensors have reported.

entities:
  hours:
    source: tuples.complete_hour
  days:
    comment: NOAA's daily observations, which arrive as a file for each year.
    mode: intraday
    key: [date]
    columns:
      date: date
      precipitation: {type: double, check: precipitation >= 0}
      temp_max: double
      temp_min: double
      wind: double
      weather: string

localTables:
  daily:
    source: days
