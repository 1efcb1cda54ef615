apiVersion: v2
name: vastcdc
description: An operator that streams the row changes of VastBase, openGauss and PostgreSQL into Kafka
type: application
version: 0.1.0
appVersion: 0.1.0
# The CRD's validation rules are on by default from 1.25.
kubeVersion: '>=1.25.0-0'
