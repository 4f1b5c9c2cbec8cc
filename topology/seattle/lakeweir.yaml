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
