"""Everything under manifests/ that is derived: from the models, the rule table and the chart."""
