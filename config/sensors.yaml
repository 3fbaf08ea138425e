# Sensors are measured and forecast; only silence is an alarm.
broker:
  url: mqtt://localhost:1883

streams:
  # {"BME280": {"Temperature": 21.4, "Humidity": 40.5}} gives two streams for each device.
  - &tasmota
    topic: tele/+/SENSOR
    format: json
    field: BME280.Temperature
    profile: sensor
    stale_after: 900 # it reports every five minutes
  - <<: *tasmota
    field: BME280.Humidity

  # A bare number in each message.
  - topic: shellies/+/emeter/+/power
    format: text
    profile: sensor
