load_from:
  - python_module:
      module_name: supportgate_dagster.definitions
      location_name: supportgate
