apiVersion: v2
name: cellplane
description: The cellplane hub, one Kubernetes API endpoint in front of many clusters of different ages
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.20.0-0'
