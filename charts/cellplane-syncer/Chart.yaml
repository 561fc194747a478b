apiVersion: v2
name: cellplane-syncer
description: Keeps this cluster in step with what a cellplane hub places on it
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.20.0-0'
